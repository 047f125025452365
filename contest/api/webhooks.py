"""A contest's webhooks and their deliveries."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View, example
from contest.domain.webhooks import deliveries, messages, settings
from contest.models import Delivery, Webhook
from contest.models.webhooks import (
    MAX_URL_LENGTH,
    MAX_WEBHOOK_NAME_LENGTH,
    DeliveryState,
    WebhookEvent,
    WebhookStyle,
)


class _Choices(serializers.Serializer[Any]):
    name = serializers.CharField(
        required=False, allow_blank=True, max_length=MAX_WEBHOOK_NAME_LENGTH
    )
    events = serializers.ListField(
        child=serializers.ChoiceField(WebhookEvent.choices), required=False, allow_empty=False
    )


class NewWebhookSerializer(_Choices):
    url = serializers.CharField(max_length=MAX_URL_LENGTH, help_text="It is never shown again.")
    style = serializers.ChoiceField(WebhookStyle.choices, required=False)  # type: ignore[assignment]


class WebhookSettingsSerializer(_Choices):
    active = serializers.BooleanField(required=False)


class WebhookSerializer(WebhookSettingsSerializer):
    id = serializers.IntegerField()
    host = serializers.CharField()
    style = serializers.ChoiceField(WebhookStyle.choices)  # type: ignore[assignment]
    paused_because = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()


class AddedWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(help_text="Signs each delivery. It is never shown again.")


class DeliveryAttemptSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    status = serializers.IntegerField(allow_null=True, help_text="Null if there was no answer.")
    problem = serializers.CharField(allow_blank=True)


class DeliverySerializer(serializers.Serializer[Delivery]):
    id = serializers.IntegerField()
    message_id = serializers.SerializerMethodField(help_text="Sent as `webhook-id`.")
    event = serializers.CharField()
    round = serializers.CharField(source="cause.round.slug", allow_null=True)
    state = serializers.ChoiceField(DeliveryState.choices)
    problem = serializers.CharField(allow_blank=True)
    attempts = DeliveryAttemptSerializer(many=True)
    next_attempt_at = serializers.DateTimeField(allow_null=True)
    created_at = serializers.DateTimeField()

    def get_message_id(self, delivery: Delivery) -> str:
        return messages.public_id(delivery)


class WebhookView(View):
    serializer_class: type[serializers.Serializer[Any]] = WebhookSerializer

    def own_webhook(self) -> Webhook:
        return settings.find_webhook(self.own_contest(), self.kwargs["id"])


class Webhooks(WebhookView):
    @extend_schema(operation_id="list_webhooks", responses=WebhookSerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        return self.page_of(self.own_contest().webhooks.all())

    @extend_schema(
        operation_id="add_webhook",
        request=NewWebhookSerializer,
        responses={201: AddedWebhookSerializer},
        examples=example(url="https://example.org/hook", events=["round.published"], style="json"),
    )
    def post(self, request: Request, **_: str) -> Response:
        """By default it gets every event, and the style that its address suggests."""
        contest, site = self.own_contest(), request.build_absolute_uri("/").removesuffix("/")
        body = self.body(NewWebhookSerializer)
        added = settings.add_webhook(contest, by=self.user, site_address=site, **body)
        return Response(AddedWebhookSerializer(added).data, 201)


class OneWebhook(WebhookView):
    @extend_schema(operation_id="read_webhook")
    def get(self, request: Request, **_: str) -> Response:
        return self.one(self.own_webhook())

    @extend_schema(operation_id="change_webhook", request=WebhookSettingsSerializer)
    def patch(self, request: Request, **_: str) -> Response:
        webhook = self.own_webhook()
        settings.change_webhook(webhook, by=self.user, **self.body(WebhookSettingsSerializer))
        return self.one(webhook)

    @extend_schema(operation_id="delete_webhook", responses={204: None})
    def delete(self, request: Request, **_: str) -> Response:
        settings.delete_webhook(self.own_webhook(), by=self.user)
        return Response(status=204)


class Deliveries(WebhookView):
    serializer_class = DeliverySerializer

    @extend_schema(operation_id="list_deliveries", responses=DeliverySerializer(many=True))
    def get(self, request: Request, **_: str) -> Response:
        """The latest hundred, newest first."""
        return self.page_of(deliveries.log_of(self.own_webhook()))


class SendTest(WebhookView):
    serializer_class = DeliverySerializer

    @extend_schema(operation_id="test_webhook", request=None, responses={201: DeliverySerializer})
    def post(self, request: Request, **_: str) -> Response:
        """Queue a `webhook.test` message. Follow it in `deliveries/`."""
        return self.one(deliveries.send_test(self.own_webhook(), by=self.user), 201)


class SendAgain(WebhookView):
    serializer_class = DeliverySerializer

    @extend_schema(operation_id="retry_delivery", request=None)
    def post(self, request: Request, **_: str) -> Response:
        """Queue a failed delivery again, under the same message id."""
        delivery = deliveries.find_delivery(self.own_contest(), self.kwargs["id"])
        return self.one(deliveries.send_again(delivery, by=self.user))
