"""Views that the learner answers: by a button, a form or a text box."""
