"""What every API view shares."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.utils import OpenApiExample
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from contest.api.errors import server_fault
from contest.domain import visibility
from contest.domain.visibility import Viewer
from contest.http.visitors import viewer_of
from contest.models import Contest, Round, User


def example(**body: Any) -> list[OpenApiExample]:
    """A request that works, for the docs to show in place of one made up from the schema."""
    return [OpenApiExample("Example", body, request_only=True)]


class View(GenericAPIView[Any]):
    """Routes name a contest as ``contest`` and a round as ``round``."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            response = super().dispatch(request, *args, **kwargs)
            return response.render() if isinstance(response, Response) else response
        except Exception as error:
            return server_fault(request, error)

    @property
    def viewer(self) -> Viewer:
        return viewer_of(self.request)

    @property
    def user(self) -> User:
        """The caller, on a route that needs one."""
        assert self.viewer.user is not None
        return self.viewer.user

    def find_contest(self) -> Contest:
        return visibility.find_contest(self.viewer, self.kwargs["contest"])

    def find_round(self) -> Round:
        return visibility.find_round(self.viewer, self.kwargs["contest"], self.kwargs["round"])

    def own_contest(self) -> Contest:
        contest = self.find_contest()
        visibility.require_organiser(self.viewer, contest)
        return contest

    def own_round(self) -> Round:
        round_ = self.find_round()
        visibility.require_organiser(self.viewer, round_)
        return round_

    def body(self, shape: type[BaseSerializer[Any]] | None = None) -> dict[str, Any]:
        """The request's checked content."""
        serializer = (shape or self.get_serializer_class())(
            data=self.request.data, partial=self.request.method == "PATCH"
        )
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def query(self, shape: type[BaseSerializer[Any]]) -> dict[str, Any]:
        """The checked query string. A blank value is the same as none."""
        serializer = shape(data={key: text for key, text in self.request.GET.items() if text})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def one(self, instance: object, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status=status)

    def page_of(self, items: Any) -> Response:
        page = self.paginate_queryset(items)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class DownloadView(View):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The address settles the format, whatever the Accept header says. Errors are JSON."""
        return super().perform_content_negotiation(request, force=True)
