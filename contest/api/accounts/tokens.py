from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.domain.accounts import tokens


class TokenSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="token_key", help_text="The token's first characters.")
    created_at = serializers.DateTimeField(source="created")


class NewTokenSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    token = serializers.CharField(help_text="It is never shown again.")


class TokenView(View):
    serializer_class = TokenSerializer
    permission_classes = [IsAuthenticated]


class Tokens(TokenView):
    @extend_schema(operation_id="list_tokens", responses=TokenSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page_of(tokens.tokens_of(self.user))

    @extend_schema(operation_id="create_token", request=None, responses={201: NewTokenSerializer})
    def post(self, request: Request) -> Response:
        token = tokens.create_token(self.user)
        return Response({"id": tokens.id_of(token), "token": token}, 201)


class OneToken(TokenView):
    @extend_schema(operation_id="revoke_token", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        tokens.revoke_token(self.user, id)
        return Response(status=204)
