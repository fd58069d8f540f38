from tests.systems import WINDOWS

collect_ignore_glob = [] if WINDOWS else ["test_*.py"]
