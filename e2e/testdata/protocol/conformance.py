"""Jupyter's own conformance tests, with every optional sample."""
import jupyter_kernel_test


class Kernel(jupyter_kernel_test.KernelTests):
    kernel_name = "gophernb"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    completion_samples = [{"text": "strings.HasP", "matches": {"HasPrefix"}}]
    complete_code_samples = ["1", "x := 1", "func f() {\n}"]
    incomplete_code_samples = ["func f() {", "x := 1 +", "s := `raw"]
    invalid_code_samples = ["x := )"]
    code_page_something = "fmt.Println?"
    code_generate_error = 'panic("oops")'
    code_execute_result = [{"code": "6*7", "result": "42"}, {"code": "1 < 2", "result": "true"}]
    code_display_data = [
        {"code": 'Show(plot.HTML("<b>bold</b>"))', "mime": "text/html"},
        {"code": "Show(42)", "mime": "text/plain"},
    ]
    code_history_pattern = "6?7"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "fmt.Println"
    code_clear_output = r'fmt.Print("\033[H\033[2J")'


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "gophernb"
    support_iopub_welcome = True
