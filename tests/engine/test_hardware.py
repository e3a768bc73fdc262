"""Cards and builds of torch that this machine does not have, as they present themselves."""

import sys
from types import SimpleNamespace

import pytest
import torch

from pith.engine import hardware
from pith.engine.errors import InputError, is_gpu_out_of_memory, plain_words


@pytest.fixture
def machine(monkeypatch):
    def set_up(build, capability=8.6, available=True, fault=None):
        def ones(*_, **__):
            if fault:
                raise RuntimeError(fault)
            return SimpleNamespace(add_=lambda _: SimpleNamespace(item=int))

        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(hardware, "_installed_gpus", lambda: {"GPU-a": capability})
        monkeypatch.setattr(hardware, "_is_gpu_build", lambda: build is not None)
        monkeypatch.setattr(hardware, "version", lambda _: f"2.13.0{build or ''}")
        monkeypatch.setattr(hardware, "_fault_seen_from_outside", hardware.torch_fault)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
        monkeypatch.setattr(torch, "ones", ones)

    return set_up


@pytest.mark.parametrize(
    ("described", "cause", "remedy"),
    [
        ({"build": None, "available": False}, "build for CPUs", "torch==2.13.0+cu126"),
        ({"build": None, "available": False, "capability": 12}, "for CPUs", "2.13.0+cu130"),
        ({"build": "", "capability": 6.1, "fault": "no kernel image"}, "kind of card", "+cu126"),
        ({"build": "+cu126", "available": False}, "its driver", "latest driver"),
        ({"build": "", "fault": "device is busy or unavailable"}, "did not answer", "nvidia-smi"),
        ({"build": "", "fault": "CUDA error: out of memory"}, "memory is full", "Close other"),
    ],
)
def test_a_card_that_goes_unused_is_explained(machine, described, cause, remedy):
    machine(**described)
    notes = []
    assert hardware.choose_device("auto", notes.append) == "cpu"
    assert hardware.unused_gpu() == ("" if "full" in cause else notes[0])  # a full card passes
    assert cause in notes[0] and remedy in notes[0]
    assert bool(hardware.visible_gpus()) == ("full" in cause)
    with pytest.raises(InputError, match=cause):
        hardware.choose_device("cuda")


def test_the_remedy_runs_in_either_shell_of_windows_from_a_folder_with_a_space(
    machine, monkeypatch
):
    machine(build=None, available=False)
    python = r"C:\My tools\pith\.venv\Scripts\python.exe"
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(sys, "platform", "win32")
    assert f': py -m pip --python "{python}" install torch==' in hardware.unused_gpu()


def test_a_working_card_is_used_unless_it_is_hidden(machine, monkeypatch):
    machine("")
    assert (hardware.choose_device("auto"), hardware.visible_gpus()) == ("cuda", ["GPU-a"])
    assert hardware.unused_gpu() == ""
    for listed, seen in (("0,-1,0", ["0"]), ("-1,0", []), ("0,7,0", ["0"]), ("", [])):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", listed)
        assert hardware.visible_gpus() == seen


def test_a_child_asks_torch_as_this_process_would(monkeypatch):
    assert hardware._is_gpu_build() == bool(torch.version.cuda or torch.version.hip)
    here = hardware.torch_fault()
    monkeypatch.setattr(hardware, "_is_gpu_build", lambda: True)
    monkeypatch.delitem(sys.modules, "torch")
    assert hardware._fault_seen_from_outside.__wrapped__() == here


def test_faults_of_libraries_in_plain_words():
    assert is_gpu_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED"))
    assert "Visual C++" in plain_words(ImportError("DLL load failed while importing _C"))
