import json
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import httpx
import psutil
import pytest

from export.demo.sample import sample_products
from runtime.commands import serve
from runtime.serving import limits
from tests.serving import Server, ave_serve, free_port

TEXTS = [product.text for product in sample_products(64, seed=6)]
KEY = "a-key-that-is-long-enough"
SLOW = {"texts": ["Navy loafer " * 300] * 100, "attributes": ["Color"]}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(model):
    with ave_serve(model) as running:
        yield running


def plain(found):
    return json.loads(json.dumps(found, default=asdict))


def results(server, path, **body):
    response = server.client.post(path, content=json.dumps(body), headers=JSON)
    assert response.status_code == 200, response.text
    return response.json()["results"]


def wait_for(server, line):
    while line not in server.client.get("/metrics").text:
        time.sleep(0.01)


def test_every_route_gives_the_librarys_answers(server, extractor):
    fields = {"title": "Hollis Loafer \ud800", "description": "<p>Navy, Red</p>"}
    assert results(server, "/extract", text=fields) == plain([extractor.extract(fields)])
    assert results(server, "/extract", texts=[]) == []
    some = extractor.extract_many(TEXTS, categories=["Shoes"] * 64, min_confidence=0.99)
    assert results(server, "/extract", texts=TEXTS, category="shoes", min_confidence=0.99) == plain(list(some))
    assert results(server, "/extract_all", text=TEXTS[0], attributes=["color"]) == plain(
        [extractor.extract_all(TEXTS[0], ["color"])]
    )
    assert results(server, "/answer", question="Brand", text=TEXTS[0]) == plain([extractor.answer("Brand", TEXTS[0])])
    pairs = [{"question": "Brand", "context": text} for text in TEXTS[:3]]
    assert results(server, "/answer_top", pairs=pairs, k=2) == plain(
        [extractor.answer_top("Brand", text, 2) for text in TEXTS[:3]]
    )
    assert server.client.get("/model").json()["categories"] == extractor.categories


def test_fill_gives_the_librarys_values_and_heeds_the_known_cells(server, extractor):
    for more in ({}, {"evidence_only": True, "min_confidence": 0.99}):
        options = {"categories": ["Shoes", "No Such"] * 32, **more}
        some = extractor.fill_many(TEXTS, **options)
        assert results(server, "/fill", texts=TEXTS, **options) == plain(list(some))
    text, known = "Hollis Loafer, Navy", {"brand": "Navy", "Size": 9, "Material": None}
    expected = plain([extractor.fill(text, ["Color"], known=cells) for cells in (None, known)])
    assert expected[0] != expected[1]
    assert results(server, "/fill", texts=[text] * 2, attributes=["Color"], known=[None, known]) == expected
    assert results(server, "/fill", text=text, attributes=["Color"], known=known) == expected[1:]


def test_fill_infers_a_category_only_where_it_was_given_none_that_it_knows(server):
    body = {"texts": ["Hollis Loafer, Navy"] * 3, "categories": [None, "No Such", "Bags"]}
    assert server.client.post("/fill", json=body).json()["inferred_categories"] == ["Shoes", "Shoes", None]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"texts": ["a"], "known": {"Color": "Red"}}, "one for each of texts"),
        ({"texts": ["a"], "known": []}, "one for each of texts"),
        ({"text": "a", "known": {"Color": {"a": "b"}}}, "body.known"),
        ({"text": "a", "known": {"Color": ["Red"] * (limits.KNOWN_VALUES + 1)}}, "at most 4,096 values"),
    ],
)
def test_bad_known_cells_are_told_the_cause(server, body, cause):
    response = server.client.post("/fill", json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text


def test_concurrent_requests_get_their_own_answers_whatever_fails_beside_them(server, extractor):
    def call(number):
        if number % 4 == 0:
            return server.client.post("/extract", json={"text": "a", "attributes": [" "]}).status_code == 422
        return results(server, "/extract", text=TEXTS[number]) == plain([extractor.extract(TEXTS[number])])

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(call, range(len(TEXTS))))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 422, "either text or texts"),
        ({"text": 1}, 422, "body.text"),
        ({"text": "a", "attribute": ["Color"]}, 422, "body.attribute"),
        ({"text": "a", "category": "Shoe"}, 422, "nearest known: 'Shoes'"),
        ({"texts": ["a"], "categories": []}, 422, "one for each text"),
        ({"text": "a", "min_confidence": float("nan")}, 422, "min_confidence"),
        ({"texts": ["a"] * (limits.TEXTS + 1)}, 422, "at most 256"),
        ({"text": "a", "attributes": ["n" * 201]}, 422, "at most 200"),
        ({"texts": ["a"] * 256, "attributes": list(map(str, range(129)))}, 413, "Texts times attributes"),
        ({"text": "a" * limits.BODY_BYTES}, 413, "1,000,000 bytes"),
        ({"text": "a " * 400_000, "attributes": list(map(str, range(999)))}, 413, "times the work"),
    ],
)
def test_a_bad_request_is_told_the_cause(server, body, status, cause):
    response = server.client.post("/extract", content=json.dumps(body), headers=JSON)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_a_body_with_no_stated_length_is_cut_off_too(server):
    assert server.client.post("/extract", content=iter([b" " * 600_000] * 2), headers=JSON).status_code == 413


def test_without_a_key_it_is_for_this_machine_alone(server, model, capsys, monkeypatch):
    assert server.client.get("/model", headers={"Host": "shop.example"}).status_code == 403
    assert server.client.get("/model", headers={"Host": "localhost:1"}).status_code == 200
    monkeypatch.delenv(serve.KEY_VARIABLE, raising=False)
    for host in ("0.0.0.0", "::", ""):
        assert serve.main([str(model), "--host", host]) == 1
        assert "needs an API key" in capsys.readouterr().err
    monkeypatch.setenv(serve.KEY_VARIABLE, "")
    assert serve.main([str(model)]) == 1


def test_a_key_guards_all_but_the_probes_and_the_page(model):
    with ave_serve(model, key=KEY) as server:
        for header in ("", "Bearer", f"Bearer {KEY}x", f"Basic {KEY}", "Bearer é".encode()):
            assert (
                server.client.post("/extract", json={"text": "a"}, headers={"Authorization": header}).status_code == 401
            )
        statuses = [server.client.get(path).status_code for path in ("/model", "/metrics", "/", "/health", "/ready")]
        assert statuses == [401, 401, 200, 200, 200]
        for refused in (server.client.get("/model"), server.client.post("/extract")):
            assert refused.headers["WWW-Authenticate"] == "Bearer"
            assert "Authorization: Bearer KEY" in refused.json()["detail"]
        paths = server.client.get("/openapi.json").json()["paths"]
        unguarded = {path for path, methods in paths.items() for each in methods.values() if "security" not in each}
        assert unguarded == {"/health", "/ready"}
        assert server.client.get("/model", headers={"Authorization": f"Bearer {KEY}"}).status_code == 200


@pytest.mark.parametrize("path", ["/extract", "/health", "/unknown"])
def test_a_post_without_the_key_is_refused_before_its_body_and_holds_no_place(model, path):
    with ave_serve(model, "--queue", 1, key=KEY) as server:
        with socket.create_connection(("127.0.0.1", server.port), timeout=limits.BODY_SECONDS / 2) as connection:
            connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{{".encode())
            assert connection.recv(12) == b"HTTP/1.1 401"
            keyed = server.client.post("/extract", json={"text": "a"}, headers={"Authorization": f"bearer  {KEY}"})
        assert keyed.status_code == 200


def test_a_full_queue_sheds_and_sigterm_finishes_what_was_accepted(model):
    with ave_serve(model, "--queue", 1) as server, ThreadPoolExecutor() as pool:
        accepted = pool.submit(httpx.post, f"{server.url}/extract", json=SLOW, timeout=120, trust_env=False)
        wait_for(server, "ave_admitted_requests 1.0")
        shed = server.client.post("/extract", json={"text": "a"})
        assert (shed.status_code, shed.headers["Retry-After"]) == (503, "1")
        assert [server.client.get(path).status_code for path in ("/ready", "/health")] == [503, 200]
        assert server.stop(signal.SIGTERM) == 0
        assert [found["Color"] is not None for found in accepted.result().json()["results"]] == [True] * 100


def test_a_second_sigterm_stops_at_once(model):
    with ave_serve(model) as server, socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
        wait_for(server, "ave_admitted_requests 1.0")
        server.process.terminate()
        with pytest.raises(httpx.TransportError):
            wait_for(server, "the port closes before this appears")
        assert server.stop(signal.SIGTERM) == -signal.SIGTERM


def test_a_client_that_leaves_frees_its_place_and_ctrl_c_is_quiet(model):
    with ave_serve(model, "--queue", 1) as server, ThreadPoolExecutor() as pool:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{")
            wait_for(server, "ave_admitted_requests 1.0")
        wait_for(server, "ave_admitted_requests 0.0")
        pool.submit(httpx.post, f"{server.url}/extract", json=SLOW, trust_env=False)
        wait_for(server, "ave_admitted_requests 1.0")
        assert server.stop(signal.SIGINT) == -signal.SIGINT
        assert len(server.log.splitlines()) == 1


def test_the_work_of_a_client_that_left_is_dropped(model):
    body = json.dumps(SLOW).encode()
    head = f"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with ave_serve(model) as server:
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(f"{head}\r\n\r\n".encode() + body)
            while "ave_queued_work 0.0" in server.client.get("/metrics").text:
                time.sleep(0.01)
        wait_for(server, 'ave_requests_total{path="/extract",status="499"} 1.0')
        wait_for(server, "ave_queued_work 0.0")
        assert "ave_texts_total 0.0" in server.client.get("/metrics").text


def test_ready_counts_running_work_and_a_long_text_stops_when_its_client_leaves(model):
    # Each is a single text, so both are running and nothing waits. Together they are over the limit on work.
    body = json.dumps({"text": "Navy loafer " * 8_000, "attributes": [f"Name {n}" for n in range(1_000)]}).encode()
    head = f"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with ave_serve(model, "--threads", 2) as server:
        with ExitStack() as stack:
            for _ in range(2):
                connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                connection.sendall(f"{head}\r\n\r\n".encode() + body)
            wait_for(server, "ave_queued_work 3.")
            assert server.client.get("/ready").status_code == 503
            assert results(server, "/extract", text="Loafer, Navy")[0]["Color"]["text"] == "Navy"
            assert "ave_texts_total 1.0" in server.client.get("/metrics").text
        wait_for(server, "ave_queued_work 0.0")
        assert server.client.get("/ready").status_code == 200


@pytest.fixture
def impatient_server(tiny_run):
    program = (
        "from runtime.serving import limits; limits.STALL_SECONDS = limits.BODY_SECONDS = 0.5;"
        "from runtime.commands.entry import serve; serve()"
    )
    line = [sys.executable, "-c", program, tiny_run("bert", "once") / "model", "--port", port := free_port()]
    with Server(line, port) as running:
        yield running


@pytest.mark.parametrize(
    ("sent", "reply"), [(b"Ho", b""), (b"Host: localhost\r\nContent-Length: 9\r\n\r\n{", b"HTTP/1.1 408")]
)
def test_a_client_that_stalls_is_let_go(impatient_server, sent, reply):
    with socket.create_connection(("127.0.0.1", impatient_server.port), timeout=20) as connection:
        connection.sendall(b"POST /extract HTTP/1.1\r\n" + sent)
        assert connection.recv(12) == reply


def test_a_client_that_stops_reading_is_let_go(impatient_server):
    # The reply repeats each name for each text, which makes 19 MB: more than the sockets' buffers hold.
    body = json.dumps({"texts": ["a"] * 256, "attributes": [f"{n}{'é' * 190}" for n in range(64)]}).encode()
    head = f"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", impatient_server.port), timeout=60) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode() + body)
        assert connection.recv(12) == b"HTTP/1.1 200"
        process, deadline = psutil.Process(impatient_server.process.pid), time.monotonic() + 20
        while any(each.raddr == connection.getsockname() for each in process.net_connections()):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_requests_are_counted_and_their_text_is_kept_nowhere(server):
    server.client.post("/extract?secret", json={"text": "secret"})
    server.client.post("/extract", json={"text": "a", "category": "secret"})
    server.client.get("/secret")
    metrics = server.client.get("/metrics").text
    assert 'ave_requests_total{path="other",status="404"} 1.0' in metrics
    assert 'ave_request_seconds_count{path="/extract"}' in metrics
    assert "secret" not in metrics + server.log


def test_schemathesis_finds_no_server_error_and_no_reply_off_the_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    line = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", checks]
    done = subprocess.run([*line, "--seed", "1", "--max-examples", "15"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
