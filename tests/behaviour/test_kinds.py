"""Requests that ask for something other than approval."""

from tests.harness import names

FORM = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "title": "Name"},
        "seats": {"type": "integer", "minimum": 1, "title": "Seats"},
        "price": {"type": "number", "title": "Price"},
        "urgent": {"type": "boolean", "title": "Urgent"},
        "plan": {"enum": ["basic", "pro"], "title": "Plan"},
        "regions": {"type": "array", "items": {"enum": ["eu", "us", "uk"]}, "title": "Regions"},
        "start": {"type": "string", "format": "date", "title": "Start"},
    },
    "required": ["name", "seats", "urgent"],
}


async def test_feedback_takes_the_first_answer_whatever_the_quorum(signoff):
    await signoff.use_routes(team={"channel": "#approvals", "reviewers": "anyone", "quorum": 3})
    request = await signoff.ask("draft", kind="feedback", question="Is the tone right?")
    card = await signoff.card(request)
    assert card.buttons == ["Answer", "Forward", "Details"]
    await signoff.ben.click(card, "Answer")
    await signoff.ben.sees_modal()
    assert (await signoff.fill(signoff.ana, card, "Answer", {"Answer": " "})).errors
    await signoff.ana.submit({"Answer": "Warmer, please"})
    late = await signoff.ben.submit({"Answer": "Colder"})

    answer = await signoff.get(request)
    assert (answer["status"], answer["answer"]) == ("answered", "Warmer, please")
    assert "already been answered" in late.modal.text
    await signoff.sees(card, "Warmer, please")


async def test_information_is_a_form_that_is_checked_inline(signoff):
    request = await signoff.ask("quote", kind="information", schema=FORM)
    values = {"Name": "Acme", "Seats": "0", "Price": "9.5", "Urgent": "No", "Plan": "pro"}
    values |= {"Regions": ["eu", "uk"], "Start": "2031-08-24"}
    result = await signoff.fill(signoff.ana, await signoff.card(request), "Answer", values)
    assert list(result.errors) == ["Seats"]
    await signoff.ana.submit({"Seats": "12"})
    assert (await signoff.get(request))["answer"] == {
        "name": "Acme",
        "seats": 12,
        "price": 9.5,
        "urgent": False,
        "plan": "pro",
        "regions": ["eu", "uk"],
        "start": "2031-08-24",
    }


async def test_a_form_that_slack_cannot_draw_is_refused(signoff):
    schema = {"type": "object", "properties": {"tree": {"type": "object"}}}
    body = {"action": "quote", "kind": "information", "schema": schema}
    reply = await signoff.call("POST", "/v1/requests", body)
    assert reply.http_status == 422
    assert "tree" in reply["detail"]


async def test_inform_returns_at_once(signoff):
    answer = await signoff.ask("backup", kind="inform", question="The backup is done")
    assert answer["status"] == "notified"
    assert (await signoff.card(answer)).buttons == ["Details"]


async def test_one_person_takes_a_handoff_over_and_closes_it(signoff):
    request = await signoff.ask("ticket", kind="handoff", context={"customer": "upset"})
    card = await signoff.card(request)
    before = card.copy()
    await signoff.ana.click(card, "Take over")
    await signoff.ben.click(before, "Take over")
    await signoff.told(signoff.ben, "Someone else")
    await signoff.sees(card, "Taken over by @ana")
    await signoff.advance(5 * 3600)
    await signoff.fill(signoff.ana, card, "Close", {"Note": "Called them"})
    answer = await signoff.get(request)
    assert (answer["status"], answer["answer"]) == ("answered", "Called them")


async def test_an_allow_rule_invents_no_answer(signoff):
    await signoff.use_routes([{"then": "allow"}], team={"reviewers": names(signoff.ana)})
    assert (await signoff.ask(kind="feedback"))["status"] == "pending"


async def test_a_handoff_does_not_stay_with_someone_who_has_left(signoff):
    request = await signoff.ask(kind="handoff")
    card = await signoff.card(request)
    await signoff.ana.click(card, "Take over")
    await signoff.sees(card, "Taken over")
    signoff.ana.deleted = True
    await signoff.advance(60)
    await signoff.sees(card, "newer card")
    card = await signoff.card(request)
    assert request["id"] in (await signoff.ben.open_home()).text
    await signoff.ben.click(card, "Take over")
    await signoff.sees(card, "Taken over by @ben")
    await signoff.fill(signoff.ben, card, "Close", {"Note": "Ana has left"})
    assert await signoff.status(request) == "answered"


async def test_the_requester_can_be_informed(signoff):
    await signoff.use_routes(team={"reviewers": names(signoff.ana)})
    answer = await signoff.ask(kind="inform", requested_by=signoff.ana.id)
    assert "No decision is needed" in (await signoff.card(answer, signoff.ana)).text
