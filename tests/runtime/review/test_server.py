import signal

import pytest

from runtime.catalogue.review_file import ReviewFile
from runtime.commands import review
from tests.reviews import SHOP, ave_review, decisions, run_header, write_csv


def listing(server, **filters):
    body = {"count": 200, "order": "file", "filter": filters}
    return server.client.post("/list", json=body, headers=run_header(server)).json()


def deciding(action, item, **more):
    return {"action": action, "cells": [[item["number"], item["stamp"], item["value"]]], **more}


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    with ave_review(model, tmp_path_factory.mktemp("review")) as server:
        yield server


def test_a_kill_loses_no_decision_and_ctrl_c_leaves_them_all_in_the_file(model, tmp_path):
    with ave_review(model, tmp_path) as server:
        old_run = run_header(server)
        for item in listing(server)["items"]:
            assert server.client.post("/decide", json=deciding("accept", item), headers=old_run).status_code == 200
        server.stop(signal.SIGKILL)
    assert sum(line.is_decided for line in ReviewFile(tmp_path / "review.csv").lines()) == 6
    with ave_review(model, tmp_path) as server:
        first, *others = listing(server, show="decided")["items"]
        assert len(others) == 5
        body = deciding("correct", first, correction="Ink")
        assert server.client.post("/decide", json=body, headers=old_run).status_code == 409
        server.client.post("/decide", json=body, headers=run_header(server))
        assert server.stop(signal.SIGINT) == 0
    assert sorted(decisions(tmp_path / "review.csv").values()) == ["Ink", *["accept"] * 5]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["products.csv", "review.csv"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
    ],
)
def test_another_sites_page_changes_nothing(server, headers):
    body = deciding("accept", listing(server)["items"][0])
    for path in ("/decide", "/write"):
        assert server.client.post(path, json=body, headers=run_header(server) | headers).status_code == 403
    assert server.client.post("/write").status_code == 409
    assert listing(server)["decided"] == 0
    assert "frame-ancestors 'none'" in server.client.get("/").headers["content-security-policy"]


def test_bad_requests_are_told_what_is_wrong(server):
    item = listing(server)["items"][0]
    for path, body, message in [
        ("/decide", deciding("accept", item | {"number": -1}), "no such proposal"),
        ("/decide", deciding("correct", item, correction=" "), "Give the right value"),
        ("/decide", deciding("approve", item), "action"),
        ("/decide-group", {"action": "accept", "filter": {}, "version": 1 << 30}, "Choose a group"),
        ("/undo", {"step": 99}, "too long ago"),
    ]:
        response = server.client.post(path, json=body, headers=run_header(server))
        assert (response.status_code, message in response.json()["detail"]) == (422, True)


def test_filters_search_groups_and_fullness(server):
    everything = listing(server)
    assert {"name": "Color", "cells": 7, "before": 1, "after": 7} in everything["attributes"]
    assert [(it["value"], it["size"]) for it in everything["groups"]] == [("Navy", 3), ("Olive", 2), ("Black", 1)]
    assert [it["picture"] for it in everything["items"][:2]] == ["https://shop.example/1.jpg", None]
    assert [it["id"] for it in listing(server, search="NAVY loafer")["items"]] == ["001"]
    assert listing(server, source="inferred")["items"] == listing(server, attribute="Brand")["items"] == []
    late = {"action": "accept", "filter": {"group": everything["groups"][0]["group"]}, "version": 0}
    assert server.client.post("/decide-group", json=late, headers=run_header(server)).json()["changed"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.csv --out in.csv --review r.csv", "also reads or writes"),
        ("in.csv --out no/out.csv --review r.csv", "no such folder"),
        ("in.csv --out out.csv --review r.xml", "cannot be XML"),
        (". --out out.csv --review r.csv", "one file at a time"),
        ("questions.csv --out out.csv --review r.csv", "is for products"),
        ("in.csv --out out.csv --review r.csv --host 0.0.0.0", "needs an API key"),
    ],
)
def test_it_does_not_start_on_what_could_not_be_finished(model, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AVE_API_KEY", raising=False)
    write_csv("in.csv", SHOP)
    write_csv("questions.csv", [["question", "context"], ["Who?", "Ann did."]])
    assert review.main([str(model), *arguments.split(), "--port", "0"]) == 1
    assert message in capsys.readouterr().err
