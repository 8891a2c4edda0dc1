package npm

// This file pins every library. To move to another version, change it here and run "go test ./internal/npm",
// which prints the hash of each file that is not the pinned one.

// ECharts is also pinned as constants, because each chart names its version and its hash.
const (
	EChartsVersion = "5.4.3"
	EChartsHash    = "sha384-BQKzmHvQLMCAnL3UtDBA1Al5tFjsCz1wrMlIUA1wkzo14DYkRWjywW+p9pCj0cwd"
)

// ECharts makes charts interactive.
var ECharts = File{"echarts", EChartsVersion, "dist/echarts.min.js", EChartsHash}

// Temml sets formulas, in the notebook page and in exported pages.
var (
	Temml = File{"temml", "0.14.0", "dist/temml.min.js",
		"sha384-qJQ7P+DRhXNyeli+ZThz25Ds5LRfplio0XuymYx3/9Nbv/tDev8QyVPrCYQONe+r"}
	TemmlStyle = File{"temml", "0.14.0", "dist/Temml-Local.css",
		"sha384-wrAonPpTrJ/7uzMC8LnKSeFSXi7NiAzdpkDAI+GD2Y5mFH9JFCJdHlscsQRFVr7x"}
	TemmlFont = File{"temml", "0.14.0", "dist/Temml.woff2",
		"sha384-LaxjeGlcpmQ9LCVLOncZRvy232crRZmicSytmHoONEKkdqideRS5nJmUBAGKbJ7N"}
)

// Modules are what the notebook page imports by name: CodeMirror with all that it imports, and DOMPurify.
var Modules = []File{
	{"@codemirror/autocomplete", "6.20.4", "dist/index.js",
		"sha384-i+/veo85P0YSNHPuJhGxPKBOEjOGlOybyRdymJhssob4K9fR/0E5NhGBC4Fg01+g"},
	{"@codemirror/commands", "6.11.2", "dist/index.js",
		"sha384-LOPNjNSBsj5piFcalkSOFGfRgc1r8m2oMdyQ0jXm4+zg1vwYBMvZAd8Y4Orzl9aM"},
	{"@codemirror/lang-css", "6.3.1", "dist/index.js",
		"sha384-LYm19T+3EALA1mcR4LKNrOJlQSnpQCGzZZ6k+ChPEHBFAxU2wgALWiMkMspvUy7j"},
	{"@codemirror/lang-go", "6.0.1", "dist/index.js",
		"sha384-cGV188sQylyBu2dMot5r+Y/g/TK+GDr6CuaXbjlkKOk1kD1+WC7zC6qQmXE9v5fj"},
	{"@codemirror/lang-html", "6.4.12", "dist/index.js",
		"sha384-cmMF6tHRoj88fkSG/ZwJIbQy6+1vWH7PRRFTrErwEJTtykS9BXLLaivoSETVPhK0"},
	{"@codemirror/lang-javascript", "6.2.5", "dist/index.js",
		"sha384-GV4BWLMMy0E4YFNGXQIgbmxhY0jVhJMfUB3GDU/wp3RlXFXtA28Oa/dN7dGgXjiL"},
	{"@codemirror/lang-markdown", "6.5.3", "dist/index.js",
		"sha384-uUr3W/wv/CHBNqHp24LrqjslwtT5oCU/wU6yIuV0VqqCb/tM3QhBT2J8WJ6ohIYp"},
	{"@codemirror/language", "6.13.1", "dist/index.js",
		"sha384-o6K3V7pwK8GFxdxGE+/+9Cr2RIU9FGkwVMwxYKv7s9DWrwb2Ir4DxqTusxkO010D"},
	{"@codemirror/lint", "6.9.8", "dist/index.js",
		"sha384-iCHLDlSxu4Jdg19feH86F2QKmE1hTtTJ+FJfabEDPwWYT3OK2zn0gKc/QVREtlJw"},
	{"@codemirror/search", "6.7.3", "dist/index.js",
		"sha384-IRDavm0bp1lujanIufkTXr2rubPlg1qfHbkP/ad7yDte/dop5g9v/BPrEM+l7TRf"},
	{"@codemirror/state", "6.7.6", "dist/index.js",
		"sha384-KBT5ZqzMbN/F7Ft7ov9c9IQ1UfA6zFbSiZwmDRx7fQj/mhvH7w4rP2DRBbC/ZKdG"},
	{"@codemirror/streamparser", "6.0.0", "dist/index.js",
		"sha384-JG1cijbbJk0GrqjynFsPTz9kXTm8fhJ9VInqYOY8S8NF2lxWoMiNqvvWnfMYRVuH"},
	{"@codemirror/view", "6.44.5", "dist/index.js",
		"sha384-IvAD4Ze3aNKx5nc9zWF4U9UwXDegXgGX6BXVgnFZ/cZLqPWcirJPt9Kn9ZL7kxqG"},
	{"@lezer/common", "1.5.7", "dist/index.js",
		"sha384-93xsSm/QfiyXq+PEhzn9n3+0fnh4bxyk85fZrQZuX5pasU0fM2E6ZqlkBtVSGBxI"},
	{"@lezer/css", "1.3.9", "dist/index.js",
		"sha384-crl3oIQLcqNfwgNLDxDoTt5RrjAzaQ3OZ2ogOcpaKwIV1ej0wnXQW5SixBuC1itS"},
	{"@lezer/go", "1.0.2", "dist/index.js",
		"sha384-3uDp6bU5Lu2jctkE0FSsb4UijxnbkFPyBzIglxzFZ3IkXVj0DhTX6ioeI5IV0Wsf"},
	{"@lezer/highlight", "1.2.5", "dist/index.js",
		"sha384-AhSST8nABimpGBiyYoN2CKxmA2LyFJho0BGLMATR7ESGfe2mHayyvvgdEc2PMDp8"},
	{"@lezer/html", "1.3.14", "dist/index.js",
		"sha384-AWvSE9cSvalnP93sefT7JnAP672UJbhJTU0FZUB+SKt7FWypx3K8pGel4YYASeqC"},
	{"@lezer/javascript", "1.5.8", "dist/index.js",
		"sha384-tKcqo59btdWRZkEGZsieEw94QpHYmDsAkRW1I+l3N4iSRpLeCuhwxhgjVJzHqe2m"},
	{"@lezer/lr", "1.4.14", "dist/index.js",
		"sha384-0LCXQqU4JcTCbu3miQlXABZE4l1xbFM3b08FecCRv7Fsjnlm1DfPdUAMvA/Bqg7w"},
	{"@lezer/markdown", "1.8.3", "dist/index.js",
		"sha384-gcT/FbS6LvZqPKR2NHAK4Q2w3CZzuuVOALYDLb/amQ1+HfMtnXogpgtKmn+XRy3b"},
	{"@marijn/find-cluster-break", "1.0.4", "src/index.js",
		"sha384-3qpESVchJPJodISe+BPT1snhn0/XtmMvCPAGUZqPqo61tFgUQufDxHwZQxFrPE6i"},
	{"crelt", "1.0.7", "index.js",
		"sha384-Zv+vWZxpHh0WqinsK/YBypu+VHkIkHuzucxn7FTYhwtEImUKC/p7nxkC9Xt4mUgL"},
	{"dompurify", "3.5.3", "dist/purify.es.mjs",
		"sha384-VZU1r8eY7cUQJKuzY4KCUJfnbtcc7whKMmgCF/QjlGfqMtxIe4dpi8/m0aTdhsye"},
	{"style-mod", "4.1.5", "src/style-mod.js",
		"sha384-SPguF23/GQJQWGHr2WHmaDXV8tPC0It0ps8EtX+yTGrugcb2zeRQu9OoA3lUpqua"},
	{"w3c-keyname", "2.2.8", "index.js",
		"sha384-1cLRGZ765v2w2cWNAbTW6QL/LIGcZsXoCv5mK85ze5/6X/PpExFxU1WvvzqSzr09"},
}
