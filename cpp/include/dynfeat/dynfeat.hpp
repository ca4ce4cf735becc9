// The whole public interface. Names in dynfeat::detail are not part of it.
#pragma once

#include "dynfeat/io/column_reader.hpp"
#include "dynfeat/io/column_writer.hpp"
#include "dynfeat/io/conllu_reader.hpp"
#include "dynfeat/io/conllu_writer.hpp"
#include "dynfeat/io/jsonl_writer.hpp"
#include "dynfeat/io/plain_writers.hpp"
#include "dynfeat/io/token_reader.hpp"
#include "dynfeat/search.hpp"
#include "dynfeat/stream.hpp"
