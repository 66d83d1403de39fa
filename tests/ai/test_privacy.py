"""What a model is sent."""

import json

import pytest

from taskflow.ai.prompts.veil import Veil
from taskflow.ai.redaction import Anonymiser
from taskflow.core.tasks.catalog import CatalogEntry
from taskflow.core.tasks.failures import Failure
from tests.ai.provider import says
from tests.ai.test_insights import OPINION, insights
from tests.ai.test_prompts import ask
from tests.support.simulation import SimulatedWorker, submit


def test_a_model_gets_the_shape_of_a_payload_and_none_of_its_values(
    with_model, provider, store, worker
):
    provider.will(says(OPINION))
    payload = {
        "pw": "hunter2",
        "accessTokens": ["hunter3"],
        "pairs": [["Authorization", "hunter4"]],
        "patient": {"name": "Ada Lovelace", "condition": "chronic gout", "weight": 61, "new": True},
        "by_address": {"ada@example.com": None},
        "visits": [{"ward": "maternity"}, {"ward": "oncology"}],
    }
    message = "hunter2 hunter3 hunter4: no bed in ONCOLOGY for lovelace with chronic gout at acme"
    task_id = submit(store, "job", payload, max_retries=0, meta={"customer": "acme"})
    worker.drain("error", Failure("LookupError", message, f"LookupError: {message}"))
    assert insights(with_model(), task_id)["source"] == "model"

    sent = json.loads(provider.requests[0]["messages"][1]["content"])
    assert sent["payload"] == {
        "pw": "<secret>",
        "accessTokens": "<secret>",
        "pairs": [["<string>", "<1 more>"]],
        "patient": {
            "name": "<string>",
            "condition": "<string>",
            "weight": "<number>",
            "new": "<boolean>",
        },
        "by_address": {"<key1>": None},
        "visits": [{"ward": "<string>"}, "<1 more>"],
    }
    told = "<secret> <secret> <secret>: no bed in <value> for <value> with <value> at <value>"
    assert (sent["message"], sent["traceback"]) == (told, f"LookupError: {told}")


def test_a_model_gets_no_personal_detail_of_an_error(with_model, provider, store, worker):
    provider.will(says(OPINION))
    message = "no courier for Ada Lovelace, born 1815-12-10, in Leeds LS1 4AP"
    task_id = submit(store, max_retries=0)
    worker.drain("error", Failure("LookupError", message, f"LookupError: {message}"))
    assert insights(with_model(), task_id)["source"] == "model"

    sent = json.dumps(provider.requests)
    assert "no courier for" in sent
    assert [each for each in ("Lovelace", "1815", "Leeds", "4AP") if each in sent] == []


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("to=ada%40example.com", "to=<email>"),
        ("cannot text +44 20 7946 0958 now", "cannot text <number> now"),
        ("call (415) 555-0132", "call <number>"),
        ("card 4242 4242 4242 4242 declined", "card <number> declined"),
        ("no match for 078-05-1120", "no match for <number>"),
        ("closed: GB33 BUKB 2020 1555 5555 55", "closed: <account>"),
        ("blocked 203.0.113.9 and 2001:db8:0:1::9", "blocked <ip> and <ip>"),
        ("born 1815-12-10", "born <date>"),
        ("Ada Lovelace has no account", "<name> <name> has no account"),
        ("no courier for Zoë in Leeds LS1 4AP", "no courier for <name> in <name> <postcode>"),
        ("no account for 山田太郎", "no account for <name>"),
        ("cannot parse '12 baker street'", "cannot parse '<text>'"),
        ('login failed for user "ada"', 'login failed for user "<value>"'),
        ("Key (handle)=(ada) already exists", "Key (handle)=(<value>) already exists"),
        ("410 at https://a.test/people/ada?x=1.", "410 at https://a.test/<path>."),
        ("cannot open /home/ada/a.txt", "cannot open /home/<user>/a.txt"),
        ("sent hunter2Hunter2Hunter2Hunter2", "sent <secret>"),
    ],
)
def test_personal_details_that_are_not_in_the_payload_are_replaced(text, told):
    assert Anonymiser().message(text) == told


def test_what_explains_a_failure_is_kept():
    trace = """Traceback (most recent call last):
  File "/app/tasks/billing.py", line 429, in charge
    invoice = Invoice.load(row["Due Date"])
KeyError: 'customer_id'

During handling of the above exception, another exception occurred:

httpx.HTTPStatusError: Client error 429 Too Many Requests from db.internal:5432
ProvisionedThroughputExceededException: max_tokens: 8192. Try again in 30 s
OSError: [Errno 24] Too many open files; 'NoneType' object has no attribute 'total'"""
    assert Anonymiser({"amount": 429}).traceback(trace) == trace


@pytest.mark.parametrize(
    "form",
    [
        "log in to the portal with password {} and export",
        "the password is {}.",
        "my password for the portal is {}, thanks",
        "set the password to '{} x y'",
        "user ada, pw {}",
        "pass: {}",
        "use {} as the password",
        "call it with API key {}",
        "with the access token {}",
        "log in as ada with {}",
        "credentials ada/{}",
        "curl -u ada:{} https://a.test",
        "header Authorization: Bearer {} please",
        'send {{"pw": "{0}"}} and then {0} again',
        "fetch https://a.test/?api_key={}&page=2",
    ],
)
def test_a_credential_in_a_prompt_is_hidden_and_put_back(form):
    prompt = form.format("tuna!fish")
    veil = Veil(prompt)
    assert "tuna" not in veil.text and "fish" not in veil.text
    assert veil.lift(veil.text) == prompt


def test_a_prompt_that_only_speaks_of_passwords_is_sent_as_it_is():
    prompt = "send a password reset email to user 1000000007, and count the tokens in notes.txt"
    assert Veil(prompt).text == prompt


def test_the_task_gets_the_credentials_that_the_model_never_saw(with_model, provider, store):
    fields = {"password": {"type": "string"}, "vault": {"type": "integer"}}
    entry = CatalogEntry(name="unlock", schema={"properties": fields}, redact=["vault"])
    worker = SimulatedWorker(store, [entry])
    marked = {"password": "<secret1>", "vault": "<secret2>"}
    wrong = marked | {"password": f"{'x' * 75}<secret1>"}
    provider.will(*(says({"task_type": "unlock", "payload": each}) for each in (wrong, marked)))
    answer = ask(with_model(), "get me in, the password is tunafish, vault 90210", dry_run=False)
    sent = json.dumps(provider.requests)
    assert "tuna" not in sent and "90210" not in sent
    assert (answer.json()["source"], len(provider.requests)) == ("model", 2)
    assert json.loads(worker.claim_one().payload) == {"password": "tunafish", "vault": 90210}
