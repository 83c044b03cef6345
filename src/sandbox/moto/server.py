"""moto's server, repaired, with the calls that only the sandbox's daemon makes."""

import logging
import os
import signal
import sys
import threading
import traceback

from moto.core.exceptions import ServiceException
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

import endpoints
import instance_types
import instances
import load_balancers
import managed
import placement_groups
import repairs
import routing
import scaling
import services
import snapshot
import stand_ins
import user_data

MODULES = (endpoints, instance_types, instances, load_balancers, managed, scaling, services, snapshot, stand_ins, user_data)
OPERATIONS = {name: operation for module in MODULES for name, operation in module.OPERATIONS.items()}
OWN_PATH = "/_sandbox/"

moto_application = DomainDispatcherApplication(create_backend_app)


def application(environ, start_response):
    try:
        if not environ["PATH_INFO"].startswith(OWN_PATH):
            return moto_application(environ, start_response)
        operation = OPERATIONS[environ["PATH_INFO"].removeprefix(OWN_PATH)]
        result = operation(**Request(environ).get_json(force=True))
        response = Response(snapshot.to_json(result))
    except Exception as error:
        traceback.print_exc()
        reason = error.message if isinstance(error, ServiceException) else f"{type(error).__name__}: {error}"
        response = Response(reason, status=501)
    return response(environ, start_response)


def end_with_daemon():
    """The daemon holds our stdin open. If it is killed, nothing else would stop its children."""
    sys.stdin.read()
    os.killpg(0, signal.SIGKILL)


endpoints.apply()
instances.apply()
placement_groups.apply()
repairs.apply()
routing.apply()
scaling.apply()
services.apply()
logging.getLogger("werkzeug").setLevel(logging.ERROR)
threading.Thread(target=end_with_daemon, daemon=True).start()
# One request at a time: moto's state has no locks.
server = make_server("127.0.0.1", 0, application, threaded=False)
print(server.server_port, flush=True)
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
server.serve_forever()
