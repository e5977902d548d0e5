"""What proxies lose of a request, put back."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.middleware.proxy_fix import ProxyFix


def behind(app: WSGIApplication, proxies: int) -> WSGIApplication:
    def with_port(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """nginx's `Host $host` drops the port. The page that a browser comes from has it."""
        host = environ.get("HTTP_HOST", "")
        page = (environ.get("HTTP_ORIGIN") or environ.get("HTTP_REFERER", "")).partition("://")[2].partition("/")[0]
        name, _, port = page.rpartition(":")
        if name == host and port.isdecimal() and environ.get("HTTP_SEC_FETCH_SITE", "same-origin") == "same-origin":
            environ["HTTP_HOST"] = page
        return app(environ, start_response)

    return ProxyFix(with_port, x_for=proxies, x_proto=1, x_host=1) if proxies else with_port
