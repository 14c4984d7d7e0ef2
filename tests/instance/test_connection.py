import pytest

from knockon.errors import InputError
from knockon.instance.credentials import credentials_from, origin_of
from tests.support.instance import CLIENT_ID, CLIENT_SECRET, PASSWORD, USER, Instance, Reply, failure

CLIENT = {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}


def first_times(count, reply):
    replies = [reply] * count
    return lambda request: replies.pop() if replies else None


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("dev12345", "https://dev12345.service-now.com"),
        ("Desk.example.com", "https://desk.example.com"),
        ("https://desk.example.com/nav_to.do?uri=incident.do", "https://desk.example.com"),
        ("http://127.0.0.1:8080/", "http://127.0.0.1:8080"),
    ],
)
def test_an_instance_is_named_in_any_usual_way(given, origin):
    assert origin_of(given) == origin


@pytest.mark.parametrize(
    "given",
    ["http://desk.example.com", "https://me:hunter2@desk.example.com", "https://me:hunter2", "", "ftp://x", "a b"],
)
def test_an_unsafe_or_broken_address_is_refused_without_being_repeated(given):
    with pytest.raises(InputError) as refusal:
        origin_of(given)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("environment", "cause"),
    [({}, "no credentials"), ({"KNOCKON_USER": "me"}, "KNOCKON_PASSWORD"), ({"KNOCKON_TOKEN": "a\nb"}, "no token has")],
)
def test_missing_or_broken_credentials_are_named(environment, cause):
    with pytest.raises(InputError, match=cause):
        credentials_from(environment)


def test_credentials_do_not_show_in_a_repr():
    assert "hunter2" not in repr(credentials_from({"KNOCKON_TOKEN": "hunter2"}))


@pytest.mark.parametrize("user", [{}, {"USER": USER, "PASSWORD": PASSWORD}])
def test_oauth_asks_for_one_token_and_then_only_reads(instance, pull, folder, user):
    result = pull(**CLIENT, **user)
    assert result.exit_code == 0, result.output
    first, *rest = instance.requests
    assert (first.method, first.table) == ("POST", "oauth_token.do")
    assert {(request.method, request.authorization) for request in rest} == {("GET", f"Bearer {instance.tokens[0]}")}
    written = result.output + "".join(file.read_text() for file in folder.rglob("*.*"))
    assert not any(secret in written for secret in (PASSWORD, CLIENT_SECRET, instance.tokens[0]))


def test_an_expired_token_is_renewed(instance, pull):
    instance.fault = lambda request: instance.tokens.clear() if len(instance.requests) == 5 else None
    assert pull(**CLIENT).exit_code == 0
    assert [request.method for request in instance.requests].count("POST") == 2


def test_a_given_token_is_used_as_it_is(instance, pull):
    instance.tokens.append("given")
    assert pull(TOKEN="given\n").exit_code == 0


@pytest.mark.parametrize(
    ("credentials", "cause"),
    [
        ({"USER": USER, "PASSWORD": "hunter2"}, "refused the credentials"),
        ({"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": "hunter2"}, "gave no OAuth token"),
    ],
)
def test_wrong_credentials_are_tried_once_so_as_not_to_lock_the_account(instance, pull, folder, credentials, cause):
    result = pull(**credentials)
    assert (result.exit_code, len(instance.requests), folder.exists()) == (2, 1, False)
    assert cause in result.output
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("credentials", "headers", "advice"),
    [
        ({}, {}, "a new instance restricts Basic authentication"),
        ({}, {"X-MFA_TOKEN": "invalid"}, "needs a multi-factor code"),
        (CLIENT, {}, "glide.oauth.inbound.client.credential.grant_type.enabled"),
        ({**CLIENT, "USER": USER, "PASSWORD": PASSWORD}, {}, "may use the password grant"),
        ({"TOKEN": "old"}, {}, "KNOCKON_TOKEN may have expired"),
    ],
)
def test_a_refused_login_is_explained_for_its_kind(instance, pull, credentials, headers, advice):
    instance.fault = lambda request: failure(401, "User Not Authenticated", **headers)
    result = pull(**credentials)
    assert result.exit_code == 2
    assert advice in " ".join(result.output.split())


def test_a_token_that_is_given_out_and_then_refused_points_at_its_user_and_scope(instance, pull):
    instance.fault = lambda request: failure(401, "User Not Authenticated") if request.method == "GET" else None
    assert "auth scope covers the Table API" in " ".join(pull(**CLIENT).output.split())


def test_a_rate_limit_is_waited_out_for_as_long_as_it_says(instance, pull, waits):
    instance.fault = first_times(2, failure(429, "Rate limit exceeded", **{"Retry-After": "17"}))
    assert pull().exit_code == 0
    assert waits == [17, 17]


def test_an_answer_that_breaks_off_is_asked_for_again(instance, pull, waits):
    instance.fault = first_times(1, Reply(200, '{"result": [', {"Content-Length": "500"}))
    assert pull().exit_code == 0
    assert waits == [1]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(429, "Rate limit exceeded", **{"Retry-After": "86400"}), "pause of 86,400 seconds"),
        (Reply(503, "<html>Down</html>"), "kept answering 503"),
        (Reply(200, "\n<html><title>Instance Hibernating</title></html>"), "wake it"),
    ],
)
def test_an_instance_that_cannot_answer_ends_the_pull(instance, pull, folder, reply, cause):
    instance.fault = lambda request: reply
    result = pull()
    assert (result.exit_code, folder.exists()) == (2, False)
    assert cause in result.output


@pytest.mark.parametrize("credentials", [{}, CLIENT])
def test_credentials_do_not_follow_a_redirect(instance, pull, credentials):
    with Instance() as other:
        instance.fault = lambda request: Reply(307, headers={"Location": f"{other.url}/{request.table}"})
        result = pull(**credentials)
        assert (result.exit_code, other.requests) == (2, [])
    assert "redirects to" in result.output
