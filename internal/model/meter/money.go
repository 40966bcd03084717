package meter

import "fmt"

// Money writes a cost. It has no unit, because the config's prices have none.
func Money(amount float64) string {
	if amount < 1 {
		return fmt.Sprintf("%.4f", amount)
	}
	return fmt.Sprintf("%.2f", amount)
}
