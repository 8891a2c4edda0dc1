package plot

// A Chart is a set of series on two axes. Its methods return a changed copy.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// Note is printed under the figure.
	Note string
}

// An Axis is one side of a [Chart].
type Axis struct {
	Label string
	// Log makes the scale logarithmic. Values that are not positive are left out, and the figure says so.
	Log bool
	// Names, on the x axis, turns it into a list of categories: the value i stands for Names[i].
	Names []string
}

// A Series is a list of points. A point with a NaN or an infinity is left out, and the figure says so.
type Series struct {
	Name string
	Kind Kind
	X, Y []float64
	// Low and High, if not nil, are the spread around each Y.
	Low, High []float64
}

// A Kind says how a [Series] is drawn.
type Kind int

const (
	Lines  Kind = iota // joined in order, with the spread as a band
	Points             // not joined
	Bars               // on an axis with Names
	Bins               // a histogram: X holds the edges, one more than Y has counts
	Dashed             // a reference curve, such as a bound
)
