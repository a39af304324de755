"""The WSGI entry point, which tries the quick path and then Flask."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from tokenry.api.http.access_log import begin_request
from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.context import Service
from tokenry.api.http.problems import problem_for
from tokenry.api.quick import QuickPath
from tokenry.isolation.pool import WouldBlock


class Application:
    def __init__(self, flask: Flask, service: Service) -> None:
        self.flask = flask
        self.service = service
        self.quick_path = QuickPath(service)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        respond = begin_request(environ, start_response, self.service.metrics)
        try:
            answer = self.quick_path.answer(environ)
        except WouldBlock:
            raise
        except Exception as error:
            return problem_for(error)(environ, respond)
        if answer is None:
            return self.flask(environ, respond)
        if not isinstance(answer, bytes):
            respond("200 OK", [("Content-Type", JSON_TYPE)])
            return answer
        respond("200 OK", [("Content-Type", JSON_TYPE), ("Content-Length", str(len(answer)))])
        return [answer]

    def refuse(
        self, error: Exception, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        """Answer a request that failed outside the application, such as one that is not HTTP."""
        respond = begin_request(environ, start_response, self.service.metrics)
        return problem_for(error)(environ, respond)
