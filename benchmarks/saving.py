"""What analysis.meltscope adds to `meltscope fit`, for the results in the folders given."""

import argparse
import tempfile
import time

from meltscope.model import api


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+")
    print(f"{'':<40}{'Points':>11}{'Save, CPU s':>13}{'Load, CPU s':>13}{'MB':>8}")
    for path in parser.parse_args().results:
        result = api.load(path)
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            file = result.save(folder)
            saved = time.process_time()
            api.load(file)
            seconds = f"{saved - start:>13.2f}{time.process_time() - saved:>13.2f}"
            megabytes = file.stat().st_size / 1e6
        print(f"{result.title[:38]:<40}{len(result.measurements):>11,}{seconds}{megabytes:>8.1f}")


if __name__ == "__main__":
    main()
