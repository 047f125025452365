from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.api.contests.settings import ConfirmationSerializer
from contest.domain.accounts import personal_data


class Account(View):
    permission_classes = [IsAuthenticated]

    @extend_schema(operation_id="read_my_data", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """All that the site holds about the caller."""
        return Response(personal_data.export(self.user))


class DeleteAccount(View):
    serializer_class = ConfirmationSerializer

    @extend_schema(operation_id="delete_my_account", responses={204: None})
    def post(self, request: Request) -> Response:
        """Entries in open rounds are withdrawn. All others stay, as anonymous plans."""
        personal_data.delete_account(self.user, **self.body())
        return Response(status=204)
