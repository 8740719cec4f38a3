"""The fault run's checker notices a record that is lost or untrue."""

from agent_client.models import Request
from chaos.checker import check
from chaos.evidence import Case, Evidence
from chaos.script import ALLOWED

FINAL = Request(
    id="req_1",
    agent="a",
    action=ALLOWED,
    args={"n": 1},
    status="rejected",
    digest="d",
    created_at=0,
    correlation_id="story-1",
)
EVENTS = [{"type": "requested"}, {"type": "resolved", "data": {"status": "rejected"}}]


def broken(records, produced=(1,)):
    case = Case(FINAL, FINAL, records=records, events=EVENTS)
    evidence = Evidence({FINAL.id: case}, [FINAL], produced=set(produced))
    return {violation.guarantee for violation in check(evidence)}


def test_a_decision_may_come_twice_but_must_come_and_be_true():
    told, untrue = ("msg_1", FINAL), ("msg_1", FINAL.model_copy(update={"status": "approved"}))
    assert broken([told, told]) == set()
    for records in ([], [told, untrue], [told, ("msg_2", FINAL)]):
        assert broken(records) == {"records agree"}
    assert broken([told], produced=(1, 3)) == {"one outcome"}
