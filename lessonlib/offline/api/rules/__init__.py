"""What is wrong with a request, in the API's words. Each check may assume that those before it found nothing."""
