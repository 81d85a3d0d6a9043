"""Recording a model as a list of ops over described memory. Nothing here touches a device."""
