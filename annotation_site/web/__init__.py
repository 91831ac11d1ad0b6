"""What all pages and the API share: middleware, errors, uploads, downloads and templates."""
