package schedule_test

import (
	"github.com/vigil/vigil/internal/api/orders"
	"github.com/vigil/vigil/internal/schedule"
)

func init() { schedule.AddOperations = orders.Add }
