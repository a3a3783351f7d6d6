"""Records what a real framework gives for the cases: record.py PYTHON FRAMEWORK [TOPIC ...]"""

import json
import os
import shutil
import sys

from check import case_files, run_files


def main(python, framework, *topics):
    for path, results in run_files(
        [os.path.abspath(shutil.which(python) or python), "-E"], case_files(framework, topics)
    ).items():
        lines = []
        for source, (result, message) in results.items():
            if result in ({"raises": "NameError"}, {"raises": "AttributeError"}):
                print(f"{path.name}: is this meant? {source}: {message}")
            lines.append(f"{json.dumps(source)}: {json.dumps(result, separators=(',', ':'))}")
        path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
        print(f"{path.name}: {len(lines)} cases")


if __name__ == "__main__":
    main(*sys.argv[1:])
