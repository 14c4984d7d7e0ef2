<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_script_include">
    <sys_script_include action="INSERT_OR_UPDATE">
        <access>package_private</access>
        <active>true</active>
        <api_name>global.DeskPriority</api_name>
        <client_callable>false</client_callable>
        <description>The priority matrix.</description>
        <name>DeskPriority</name>
        <script><![CDATA[var DeskPriority = Class.create();
DeskPriority.prototype = {
    initialize: function() {},

    // Impact and urgency run from 1 to 3, and priority from 1 to 5.
    of: function(impact, urgency) {
        return Number(impact) + Number(urgency) - 1;
    },

    type: 'DeskPriority'
};]]></script>
        <sys_class_name>sys_script_include</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_id>c248b24e7eaa6831ba6aa2179faf8e44</sys_id>
        <sys_name>DeskPriority</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
    </sys_script_include>
</record_update>
