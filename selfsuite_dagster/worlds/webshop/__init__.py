"""WebShop: find and buy a product that meets a request, on an engine of our own over upstream's data files."""
