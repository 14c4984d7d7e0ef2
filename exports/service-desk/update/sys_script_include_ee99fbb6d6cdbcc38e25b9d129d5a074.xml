<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_script_include">
    <sys_script_include action="INSERT_OR_UPDATE">
        <access>package_private</access>
        <active>true</active>
        <api_name>global.DeskLoans</api_name>
        <client_callable>false</client_callable>
        <description>Moves assets in and out of stock.</description>
        <name>DeskLoans</name>
        <script><![CDATA[var DeskLoans = Class.create();
DeskLoans.prototype = {
    initialize: function() {},

    isAvailable: function(assetId) {
        var asset = new GlideRecord('alm_asset');
        return asset.get(assetId) && asset.install_status == 6;
    },

    move: function(assetId, holderId, status) {
        var asset = new GlideRecord('alm_asset');
        if (asset.get(assetId)) {
            asset.assigned_to = holderId;
            asset.install_status = status;
            asset.update();
        }
    },

    type: 'DeskLoans'
};]]></script>
        <sys_class_name>sys_script_include</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_id>ee99fbb6d6cdbcc38e25b9d129d5a074</sys_id>
        <sys_name>DeskLoans</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
    </sys_script_include>
</record_update>
