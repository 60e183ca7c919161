"""Who may use the service. Only loopback is bound or contacted."""

from unittest.mock import Mock

import pytest
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from mmee import UsageError
from mmee.cli import main
from mmee.service.access import AccessPolicy
from mmee.service.server import create_listener
from tests.service.helpers import GatedPipe, run_service

TOKEN = "0123456789abcdef"
ARTICLE = {"text": "A fire broke out."}


@pytest.mark.parametrize(
    ("host", "expected_status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:8000", 200),
        ("news.example", 400),
        ("127.0.0.1.news.example:8000", 400),
        ("localhost:80@news.example", 400),
    ],
)
def test_host_header_must_name_loopback(client, host, expected_status):
    for path in ("/health", "/docs", "/metrics"):
        assert client.get(path, headers={"Host": host}).status_code == expected_status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://news.example"},
        {"Origin": "null"},
        {"Origin": "http://["},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_cross_origin_write_is_refused(client, headers):
    assert client.post("/extract", json=ARTICLE, headers=headers).status_code == 403
    assert "access-control-allow-origin" not in client.get("/metrics", headers=headers).headers


def test_same_origin_write_is_accepted(client):
    assert client.post("/extract", json=ARTICLE, headers={"Origin": str(client.base_url)}).status_code == 200


def test_token_protects_all_but_health_and_documentation():
    with run_service(GatedPipe(), token=TOKEN) as client:
        for authorization in (b"", b"Bearer", f"Bearer {TOKEN}0".encode(), f"Basic {TOKEN}".encode(), b"Bearer \xe9"):
            response = client.post("/extract", json=ARTICLE, headers={"Authorization": authorization})
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert client.get("/metrics").status_code == 401
        assert client.get("/docs/static/%2e%2e/%2e%2e/metrics").status_code == 404
        assert client.post("/extract", json=ARTICLE, headers={"Authorization": f"bearer {TOKEN}"}).status_code == 200
        assert client.get("/health").json() == {"status": "ok"}
        assert client.get("/openapi.json").json()["paths"]["/extract"]["post"]["security"] == [{"HTTPBearer": []}]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "news.example", "localhost.example"])
def test_policy_of_another_address_requires_a_token(host):
    with pytest.raises(UsageError, match="needs a token"):
        AccessPolicy(host)
    policy = AccessPolicy(host, TOKEN)
    assert TOKEN not in repr(policy)
    policy.check_request("POST", Headers({"host": "news.example", "authorization": f"Bearer {TOKEN}"}), False)
    with pytest.raises(HTTPException, match="401"):
        policy.check_request("POST", Headers({"host": "localhost"}), False)


@pytest.fixture
def listener_mock(monkeypatch):
    """Replaces the function that binds, so that even a broken check could not bind to another address."""
    mock = Mock(side_effect=UsageError("reached the listener"))
    monkeypatch.setattr("mmee.service.server.create_listener", mock)
    monkeypatch.delenv("MMEE_TOKEN", raising=False)
    return mock


@pytest.mark.parametrize(("token", "expected_message"), [(None, "needs a token"), ("", "16"), ("short", "16")])
def test_command_checks_the_token_before_binding(listener_mock, monkeypatch, capsys, token, expected_message):
    if token is not None:
        monkeypatch.setenv("MMEE_TOKEN", token)
    assert main(["serve", "--host", "news.example"]) == 2
    assert expected_message in capsys.readouterr().err
    listener_mock.assert_not_called()


def test_token_file_may_have_a_byte_order_mark_and_a_line_break(listener_mock, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\r\n", "utf-8-sig")
    main(["serve", "--host", "news.example", "--token-file", str(tmp_path / "token")])
    listener_mock.assert_called_once_with("news.example", 8000)


def test_port_in_use_is_a_usage_error(capsys):
    with create_listener("localhost", 0) as listener:
        assert main(["serve", "--port", str(listener.getsockname()[1])]) == 2
    assert "in use" in capsys.readouterr().err
