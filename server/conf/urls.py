from django.urls import include, path
from evennia.web.urls import urlpatterns as evennia_urlpatterns

urlpatterns = [path("admin/", include("evennia.web.admin.urls")), *evennia_urlpatterns]
