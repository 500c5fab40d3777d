"""Settings for Django in the test process. Real test servers build on them."""

import json
import os

from server.conf.thin import *

SECRET_KEY = "for tests only"
ALLOWED_HOSTS = [*ALLOWED_HOSTS, "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # The real one is slow.
AUTH_PASSWORD_VALIDATORS = []
TEST_ENVIRONMENT = True  # Lets objects be made where there is no Limbo to be their home.

# Set by tests.support.boot, so that no test can reach the demo's database.
DATABASES = {"default": json.loads(os.environ["TIMMY_TEST_DATABASE"])}

# Nothing listens on port 9: a test that wants a model brings its own.
TIMMY = {"ENDPOINTS": [{"base_url": "http://127.0.0.1:9/v1", "model": "test"}]}
