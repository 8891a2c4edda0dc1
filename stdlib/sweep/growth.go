package sweep

import "math"

var growthClasses = []struct {
	name string
	of   func(n float64) float64
}{
	{"1", func(float64) float64 { return 1 }},
	{"log n", math.Log2},
	{"√n", math.Sqrt},
	{"n", func(n float64) float64 { return n }},
	{"n log n", func(n float64) float64 { return n * math.Log2(n) }},
	{"n²", func(n float64) float64 { return n * n }},
	{"n³", func(n float64) float64 { return n * n * n }},
}

// Class returns the function of a growth class that [Results.Growth] names, such as "n log n".
// It panics if there is no such class.
func Class(name string) func(n float64) float64 {
	var names []string
	for _, class := range growthClasses {
		if class.name == name {
			return class.of
		}
		names = append(names, class.name)
	}
	fail("there is no growth class %q, only %q", name, names)
	return nil
}

// worstFit is the largest misfit of a class that is still reported: a typical error of a factor e^0.25, or 28%.
const worstFit = 0.25

// growth returns the class f for which cost/f(n) is most nearly constant. It returns "" if none fits,
// or if there are fewer than three sizes above 1 with a positive cost.
func growth(sizes, costs []float64) string {
	best, least := "", worstFit
	for _, class := range growthClasses {
		var logs []float64
		for i, n := range sizes {
			if n > 1 && costs[i] > 0 {
				logs = append(logs, math.Log(costs[i]/class.of(n)))
			}
		}
		if len(logs) < 3 {
			return ""
		}
		if misfit := deviation(logs); misfit < least {
			best, least = class.name, misfit
		}
	}
	return best
}

// deviation is a standard deviation in which later values weigh more, since lower-order terms bend the small sizes.
func deviation(values []float64) float64 {
	var weights, sum, squares float64
	for i, x := range values {
		w := float64((i + 1) * (i + 1))
		weights, sum, squares = weights+w, sum+w*x, squares+w*x*x
	}
	mean := sum / weights
	return math.Sqrt(max(0, squares/weights-mean*mean))
}
