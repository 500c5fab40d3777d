from server.conf.thin import *
