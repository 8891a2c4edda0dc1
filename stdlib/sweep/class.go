package sweep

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
