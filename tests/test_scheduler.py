"""Which searches share a batch, and in which order they are answered. The model is a fake."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from queue import SimpleQueue

import pytest

from leca import LecaError
from leca.engine.queries import Query
from leca.engine.steps import Task, apart
from leca.engine.workers import Call
from leca.search.beam import Beam
from leca.search.options import SearchOptions
from leca.search.scheduler import Client, Scheduler
from leca.search.scorer import Source
from leca.search.turns import Turns, computed
from leca.terms.term import Request
from tests.commands import ROOT
from tests.slow_search import FakeScorer
from tests.toy import lines_of


class Stage:
    """One worker, in the test's own thread. `events` maps a step to what happens then."""

    def __init__(self):
        self.steps, self.events, self.answered, self.sizes = 0, {}, {}, []
        self._scheduler = Scheduler(self._scorer, self, 1)

    def submit(self, work):
        self.run = work

    def _scorer(self):
        scorer = FakeScorer()
        step = scorer.step

        def counted(wanted):
            self.steps += 1
            self.sizes.append(len(wanted.parents))
            self.events.pop(self.steps, int)()
            return step(wanted)

        scorer.step = counted
        return scorer

    def ask(self, client, name, length):
        """A search of five rows, which takes `length` steps and one more to end."""

        def answer(error):
            self.answered[name] = error or self.steps

        search = Beam(SearchOptions(min_len=length), length, (), 5)
        self._scheduler.submit(client, Source([0]), search, answer)


def test_a_search_is_answered_as_it_ends_and_another_takes_its_place():
    stage, client = Stage(), Client(batch_size=2)
    for name, length in {"long": 30, "a": 4, "b": 4, "c": 4}.items():
        stage.ask(client, name, length)
    stage.run()
    assert stage.answered == {"a": 5, "b": 10, "c": 15, "long": 31}
    assert max(stage.sizes) == 10


def test_a_newcomer_joins_a_full_batch_at_once_and_clients_take_turns():
    stage, first, second = Stage(), Client(batch_size=4), Client(batch_size=4)
    for number in range(100):
        stage.ask(first, number, 20)
    stage.events[3] = lambda: [stage.ask(second, name, 2) for name in "abcde"]
    stage.run()
    assert stage.answered["a"] == 6
    assert max(map(stage.answered.get, "abcde")) < stage.answered[8]
    assert len(stage.answered) == 105


def test_the_work_of_a_client_that_has_left_is_dropped():
    stage, gone, other = Stage(), Client(batch_size=4), Client(batch_size=4)
    for number in range(100):
        stage.ask(gone, number, 20)
    stage.ask(other, "kept", 9)
    stage.events[3] = partial(setattr, gone, "has_left", True)
    stage.run()
    assert (stage.answered, stage.steps, stage.sizes[-1]) == ({"kept": 10}, 10, 5)


def test_an_error_ends_only_its_batch():
    stage, client = Stage(), Client(batch_size=1)
    for name in "ab":
        stage.ask(client, name, 5)
    stage.events[2] = lambda: {}["crash"]
    stage.run()
    assert (type(stage.answered["a"]), stage.answered["b"]) == (KeyError, 8)


def searching(*lengths, error=None):
    for length in lengths:
        yield [Query([4] * length, (), (), 9, 9)]
    if error:
        raise LecaError(error)
    return lengths


def test_tasks_go_on_without_each_other_and_the_first_ones_error_is_raised():
    asked = {}

    def ask(query, take):
        asked[len(query.packed)] = take

    task = Task(apart([searching(1, error="first"), searching(2, 3, error="second")]), ask)
    asked.pop(2)([])
    assert list(asked) == [1, 3]
    asked.pop(3)([])
    assert not task.is_done
    asked.pop(1)([])
    with pytest.raises(LecaError, match="first"):
        task.result()
    assert Task(apart([searching(1), searching(error="at once")]), ask).is_done


def test_threads_share_a_model_and_each_sentence_gets_what_it_gets_alone(bundled):
    texts = lines_of(ROOT / "examples/workshop/test.en")[:24]
    terms = [line.split("\t") for line in lines_of(ROOT / "examples/workshop/test.constraints")]
    requests = [Request.of(text, own) for text, own in zip(texts, terms, strict=False)]
    modes = ["hard", "grid", "soft"]
    alone = [[bundled.translate_requests([r], mode)[0].text for r in requests] for mode in modes]
    with ThreadPoolExecutor(3) as pool:
        shared = pool.map(partial(bundled.translate_requests, requests), modes)
    assert [[result.text for result in results] for results in shared] == alone


def test_a_caller_takes_its_answers_in_when_it_likes(bundled):
    answers, requests = SimpleQueue(), [Request.of("The dog sleeps. I see it.", ["Köter"])]
    with Call(answers.put, gives_way=False) as call:
        task = bundled.begin_requests(call, requests, "hard", SearchOptions())
        first = answers.get(timeout=20)
        assert not task.is_done
        first()
        while not task.is_done:
            answers.get(timeout=20)()
    assert task.result() == bundled.try_requests(requests)


def test_the_searches_of_a_call_that_has_ended_are_dropped(bundled):
    answers, requests = [], [Request(f"I have {number} dogs.") for number in range(500)]
    turns = bundled._engine._schedulers.of(SearchOptions().for_text()).turns
    with turns, Call(answers.append) as call:  # No worker runs before the call has ended.
        bundled.begin_requests(call, requests, "hard", SearchOptions())
    assert bundled.translate(["The dog sleeps."] * 500)[0].text
    assert not answers


def test_another_thread_gives_way_until_the_worker_computes():
    turns = Turns()
    with ThreadPoolExecutor(1) as other, turns:
        for _ in range(2):  # The worker has its turn again after a computation, even a failed one.
            waiting = other.submit(turns.give_way)
            assert not wait([waiting], 0.02).done
            computed(computed, waiting.result, 20)
            with pytest.raises(ZeroDivisionError):
                computed(divmod, 1, 0)
