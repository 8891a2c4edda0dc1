package lab

// nbgrader is the metadata that nbgrader keeps with a cell.
type nbgrader struct {
	Schema   int      `json:"schema_version"`
	ID       string   `json:"grade_id"`
	Solution bool     `json:"solution"`
	Grade    bool     `json:"grade"`
	Locked   bool     `json:"locked"`
	Task     bool     `json:"task"`
	Points   *float64 `json:"points,omitempty"`
}
