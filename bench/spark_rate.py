"""Times Spark, with one separate executor of one core, beside the command: spark_rate.py TEXT"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import pyspark
from rivals import seconds

import dynfeat.spark

COPIES = 4  # so that starting a job is a small part of it


def main(path: Path) -> None:
    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13"
    )
    os.environ.setdefault("SPARK_HOME", os.path.dirname(pyspark.__file__))
    texts = [(text,) for text in path.read_text("utf-8").split("\n\n")]
    words = COPIES * sum(map(len, dynfeat.load(tasks=["tokenize"]).pipe(text for (text,) in texts)))
    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[1,1,2048]").config(
        map=settings
    )
    with builder.getOrCreate() as spark:
        frame = spark.createDataFrame(texts * COPIES, "text string").coalesce(1).cache()
        frame.count()

        def run(rows: pyspark.sql.DataFrame) -> None:
            dynfeat.spark.annotate(rows).write.format("noop").mode("overwrite").save()

        run(frame.limit(30))  # starts the worker
        in_spark = words / seconds(lambda: run(frame))
    command = [sys.executable, "-m", "dynfeat", "annotate", "-q", *[str(path)] * COPIES]
    alone = words / seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))
    print(f"words/s: Spark {in_spark:,.0f}; the command {alone:,.0f}; {in_spark / alone:.2f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
