"""The WSGI entry point, which tries the quick path and then Flask."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from tokenry.api.http.access_log import begin_request
from tokenry.api.http.context import Service
from tokenry.api.http.problems import problem_for
from tokenry.api.quick import QuickPath


class Application:
    def __init__(self, flask: Flask, service: Service) -> None:
        self.flask = flask
        self.service = service
        self.quick_path = QuickPath(service, flask)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        respond = begin_request(environ, start_response, self.service.metrics)
        return self.quick_path.answer(environ, respond) or self.flask(environ, respond)

    def refuse(
        self, error: Exception, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        """Answer a request that failed outside the application, such as one that is not HTTP."""
        respond = begin_request(environ, start_response, self.service.metrics)
        return problem_for(error)(environ, respond)
