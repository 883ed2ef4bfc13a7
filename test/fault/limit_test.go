package fault_test

import "flag"

var dailyLimit = flag.Int64("limit", 0, "the maxSendsPerDay of the random faults")
