#pragma once

#include "gprof-attach.h"
#include "gprof-error.h"
#include "gprof-exporter.h"
#include "gprof-field.h"
#include "gprof-gather.h"
#include "gprof-heap.h"
#include "gprof-markers.h"
#include "gprof-profile.h"
#include "gprof-profiler.h"
#include "gprof-report.h"
#include "gprof-text.h"
#include "gprof-version.h"
