from typing import Any

from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request


class _Place(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, required=False)
    page_size = serializers.IntegerField(min_value=1, required=False)


class Pages(PageNumberPagination):
    page_size = 100
    max_page_size = 1_000
    page_size_query_param = "page_size"
    page_query_description = "Counted from 1."
    page_size_query_description = "By default 100. More than 1,000 is taken as 1,000."
    invalid_page_message = "The list ends before page {page_number}."

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        # DRF would pass over a bad page size in silence.
        _Place(data=request.query_params).is_valid(raise_exception=True)
        return super().paginate_queryset(queryset, request, view)

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        counts = {"schema": {"type": "integer", "minimum": 1}}
        return [each | counts for each in super().get_schema_operation_parameters(view)]
