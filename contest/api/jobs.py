from typing import Any
from uuid import UUID

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from contest.api.base import View
from contest.domain import visibility
from contest.domain.jobs import queue
from contest.domain.outages import disk_has_room
from contest.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    error = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = ["id", "kind", "state", "progress", "stage", "result", "error", "created_at"]
        read_only_fields = fields

    def to_representation(self, job: Job) -> dict[str, Any]:
        data = super().to_representation(job)
        if job.is_active and not disk_has_room():  # The job cannot even store that it failed.
            data["stage"] = "The server’s disk is full. Tell whoever runs the site."
        return data

    def get_error(self, job: Job) -> str | None:
        return job.error or None


class JobStartedSerializer(serializers.Serializer[Any]):
    job = serializers.UUIDField()


def job_started(job: Job) -> Response:
    location = reverse("api:job", args=[job.pk])
    return Response({"job": str(job.pk)}, status=202, headers={"Location": location})


class JobView(View):
    serializer_class = JobSerializer


class OneJob(JobView):
    @extend_schema(operation_id="read_job")
    def get(self, request: Request, id: UUID) -> Response:
        return self.one(visibility.find_job(self.viewer, id))


class Cancel(JobView):
    @extend_schema(operation_id="cancel_job", request=None)
    def post(self, request: Request, id: UUID) -> Response:
        job = visibility.find_own_job(self.viewer, id)
        queue.cancel(job)
        return self.one(job)


class Retry(JobView):
    @extend_schema(operation_id="retry_job", request=None)
    def post(self, request: Request, id: UUID) -> Response:
        job = visibility.find_own_job(self.viewer, id)
        queue.retry(job)
        return self.one(job)
