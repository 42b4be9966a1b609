"""What runs in the browser beside lessonlib. It is shipped as the package workbook_browser."""

PAGE_LANGUAGE = "WORKBOOK_PAGE_LANG"  # a variable that names the language of the page which started the kernel
