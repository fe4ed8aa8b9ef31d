// faro sorts, groups, joins and shuffles data larger than memory, over MPI. This header is all of the library.
#pragma once

#include "faro/context.hpp"
#include "faro/dataset.hpp"
#include "faro/error.hpp"
#include "faro/run.hpp"
#include "faro/version.hpp"
