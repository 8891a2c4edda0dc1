// Applies the chosen theme before the first paint. Without a choice the system's holds.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
