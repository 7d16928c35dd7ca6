"""What holds with or without the rl extra."""

import subprocess
import sys

import pytest

from fpgasec.resources import shipped

GATEWAY = str(shipped("models") / "gateway.fsml")


@pytest.fixture
def without_the_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("fpgasec.learn.neural", "fpgasec.gym"))]:
        monkeypatch.delitem(sys.modules, name)
    for name in ("torch", "gymnasium"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize("learner", ["dqn", "actor-critic", "warm-start"])
def test_a_neural_learner_gives_the_install_command(learner, fpgasec, without_the_extra):
    done = fpgasec("analyse", GATEWAY, "--learner", learner)
    assert done.status == 2
    assert "needs torch: pip install 'fpgasec[rl]'" in done.err


def test_the_environment_gives_the_install_command(without_the_extra):
    with pytest.raises(ImportError, match=r"pip install 'fpgasec\[rl\]'"):
        import fpgasec.gym  # noqa: F401


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--gradient", "dpg"], "go with --learner actor-critic"),
        (["--learner", "actor-critic", "--rollout", "0"], "from 1 to 256"),
    ],
)
def test_bad_options_are_named(options, message, fpgasec):
    done = fpgasec("analyse", GATEWAY, *options)
    assert done.status == 2
    assert message in done.err


def test_the_main_job_imports_none_of_it():
    script = f"import sys, fpgasec; fpgasec.analyse({GATEWAY!r}, episodes=1); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "fpgasec.run.analysis" in modules.split()
    assert not {"torch", "gymnasium", "fpgasec.learn.neural", "fpgasec.gym"} & set(modules.split())
