"""A module for each group of routes. A route's docstring is its text in /docs."""

from fastapi import Request

from foamwright_service.gateway.service import Service


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
