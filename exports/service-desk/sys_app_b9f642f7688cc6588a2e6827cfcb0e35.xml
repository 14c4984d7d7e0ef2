<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_app">
    <sys_app action="INSERT_OR_UPDATE">
        <active>true</active>
        <name>Service Desk</name>
        <scope>global</scope>
        <short_description>Incident routing, loans and repairs</short_description>
        <sys_class_name>sys_app</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_id>b9f642f7688cc6588a2e6827cfcb0e35</sys_id>
        <sys_name>Service Desk</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
        <version>1.0.0</version>
    </sys_app>
</record_update>
