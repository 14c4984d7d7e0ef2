<?xml version="1.0" encoding="UTF-8"?>
<unload unload_date="2025-04-02 11:20:00">
<sys_remote_update_set action="INSERT_OR_UPDATE">
<application>b9f642f7688cc6588a2e6827cfcb0e35</application>
<application_name>Service Desk</application_name>
<application_scope>global</application_scope>
<name>Routing changes</name>
<state>loaded</state>
<sys_class_name>sys_remote_update_set</sys_class_name>
<sys_id>dad01f129fd075757ca2d59f01ac18bc</sys_id>
</sys_remote_update_set>
<sys_update_xml action="INSERT_OR_UPDATE">
<action>INSERT_OR_UPDATE</action>
<name>sys_script_cabca0bbab12734c89a0ea102fce2186</name>
<payload>&lt;?xml version="1.0" encoding="UTF-8"?&gt;&lt;record_update table="sys_script"&gt;&lt;sys_script action="INSERT_OR_UPDATE"&gt;&lt;abort_action&gt;false&lt;/abort_action&gt;&lt;action_delete&gt;false&lt;/action_delete&gt;&lt;action_insert&gt;true&lt;/action_insert&gt;&lt;action_query&gt;false&lt;/action_query&gt;&lt;action_update&gt;true&lt;/action_update&gt;&lt;active&gt;true&lt;/active&gt;&lt;add_message&gt;false&lt;/add_message&gt;&lt;advanced&gt;false&lt;/advanced&gt;&lt;collection&gt;incident&lt;/collection&gt;&lt;condition/&gt;&lt;description&gt;Network incidents go to the Network group, unless critical.&lt;/description&gt;&lt;filter_condition table="incident"&gt;categoryCHANGESTOnetwork^priority!=1^EQ&lt;item endquery="false" field="category" goto="false" newquery="false" operator="CHANGESTO" or="false" value="network"/&gt;&lt;item endquery="false" field="priority" goto="false" newquery="false" operator="!=" or="false" value="1"/&gt;&lt;item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/&gt;&lt;/filter_condition&gt;&lt;message/&gt;&lt;name&gt;Route network incidents&lt;/name&gt;&lt;order&gt;100&lt;/order&gt;&lt;role_conditions/&gt;&lt;script/&gt;&lt;sys_class_name&gt;sys_script&lt;/sys_class_name&gt;&lt;sys_created_by&gt;admin&lt;/sys_created_by&gt;&lt;sys_created_on&gt;2025-03-03 14:00:00&lt;/sys_created_on&gt;&lt;sys_domain&gt;global&lt;/sys_domain&gt;&lt;sys_id&gt;cabca0bbab12734c89a0ea102fce2186&lt;/sys_id&gt;&lt;sys_name&gt;Route network incidents&lt;/sys_name&gt;&lt;sys_scope display_value="Service Desk"&gt;b9f642f7688cc6588a2e6827cfcb0e35&lt;/sys_scope&gt;&lt;sys_updated_by&gt;admin&lt;/sys_updated_by&gt;&lt;sys_updated_on&gt;2025-04-02 11:15:00&lt;/sys_updated_on&gt;&lt;template&gt;assignment_group=cc1360e1c69aa089fac1d7fcb2dcc99a^EQ&lt;/template&gt;&lt;when&gt;before&lt;/when&gt;&lt;/sys_script&gt;&lt;/record_update&gt;</payload>
<remote_update_set>dad01f129fd075757ca2d59f01ac18bc</remote_update_set>
<sys_id>c98de107a5cfe39af6f40394d28064ce</sys_id>
<sys_recorded_at>195f6362b200000001</sys_recorded_at>
<target_name>Route network incidents</target_name>
<type>Business Rule</type>
</sys_update_xml>
<sys_update_xml action="INSERT_OR_UPDATE">
<action>DELETE</action>
<name>sys_script_c659e5b57e9c208cebc9506034033ed5</name>
<payload>&lt;?xml version="1.0" encoding="UTF-8"?&gt;&lt;record_update table="sys_script"&gt;&lt;sys_script action="DELETE"&gt;&lt;abort_action&gt;false&lt;/abort_action&gt;&lt;action_delete&gt;false&lt;/action_delete&gt;&lt;action_insert&gt;false&lt;/action_insert&gt;&lt;action_query&gt;false&lt;/action_query&gt;&lt;action_update&gt;true&lt;/action_update&gt;&lt;active&gt;true&lt;/active&gt;&lt;add_message&gt;false&lt;/add_message&gt;&lt;advanced&gt;true&lt;/advanced&gt;&lt;collection&gt;incident&lt;/collection&gt;&lt;condition&gt;previous.state == 3&lt;/condition&gt;&lt;description&gt;An incident put on hold again is escalated.&lt;/description&gt;&lt;filter_condition table="incident"&gt;stateCHANGESTO3^EQ&lt;item endquery="false" field="state" goto="false" newquery="false" operator="CHANGESTO" or="false" value="3"/&gt;&lt;item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/&gt;&lt;/filter_condition&gt;&lt;message/&gt;&lt;name&gt;Escalate repeated holds&lt;/name&gt;&lt;order&gt;400&lt;/order&gt;&lt;role_conditions/&gt;&lt;script/&gt;&lt;sys_class_name&gt;sys_script&lt;/sys_class_name&gt;&lt;sys_created_by&gt;admin&lt;/sys_created_by&gt;&lt;sys_created_on&gt;2025-03-03 14:00:00&lt;/sys_created_on&gt;&lt;sys_domain&gt;global&lt;/sys_domain&gt;&lt;sys_id&gt;c659e5b57e9c208cebc9506034033ed5&lt;/sys_id&gt;&lt;sys_name&gt;Escalate repeated holds&lt;/sys_name&gt;&lt;sys_scope display_value="Service Desk"&gt;b9f642f7688cc6588a2e6827cfcb0e35&lt;/sys_scope&gt;&lt;sys_updated_by&gt;admin&lt;/sys_updated_by&gt;&lt;sys_updated_on&gt;2025-03-10 09:30:00&lt;/sys_updated_on&gt;&lt;template&gt;escalation=1^EQ&lt;/template&gt;&lt;when&gt;before&lt;/when&gt;&lt;/sys_script&gt;&lt;/record_update&gt;</payload>
<remote_update_set>dad01f129fd075757ca2d59f01ac18bc</remote_update_set>
<sys_id>ec1b0b4e9396ae364940f596d925bab1</sys_id>
<sys_recorded_at>195f63715800000001</sys_recorded_at>
<target_name>Escalate repeated holds</target_name>
<type>Business Rule</type>
</sys_update_xml>
<sys_update_xml action="INSERT_OR_UPDATE">
<action>INSERT_OR_UPDATE</action>
<name>sys_script_b5a70c2510003ac79aaf1bc22b1b4350</name>
<payload>&lt;?xml version="1.0" encoding="UTF-8"?&gt;&lt;record_update table="sys_script"&gt;&lt;sys_script action="INSERT_OR_UPDATE"&gt;&lt;abort_action&gt;false&lt;/abort_action&gt;&lt;action_delete&gt;false&lt;/action_delete&gt;&lt;action_insert&gt;true&lt;/action_insert&gt;&lt;action_query&gt;false&lt;/action_query&gt;&lt;action_update&gt;false&lt;/action_update&gt;&lt;active&gt;true&lt;/active&gt;&lt;add_message&gt;false&lt;/add_message&gt;&lt;advanced&gt;true&lt;/advanced&gt;&lt;collection&gt;incident&lt;/collection&gt;&lt;condition/&gt;&lt;description&gt;Walk-ins go to Field Support, unless critical.&lt;/description&gt;&lt;filter_condition table="incident"&gt;contact_type=walk-in^EQ&lt;item endquery="false" field="contact_type" goto="false" newquery="false" operator="=" or="false" value="walk-in"/&gt;&lt;item endquery="true" field="" goto="false" newquery="false" operator="=" or="false" value=""/&gt;&lt;/filter_condition&gt;&lt;message/&gt;&lt;name&gt;Route walk-ins&lt;/name&gt;&lt;order&gt;100&lt;/order&gt;&lt;role_conditions/&gt;&lt;script&gt;&lt;![CDATA[(function executeRule(current, previous /*null when async*/) {

    if (current.priority != 1) {
        current.assignment_group = 'ed4c288ebbde4e0c15e1f7a68dfed646'; // Field Support
    }

})(current, previous);]]&gt;&lt;/script&gt;&lt;sys_class_name&gt;sys_script&lt;/sys_class_name&gt;&lt;sys_created_by&gt;admin&lt;/sys_created_by&gt;&lt;sys_created_on&gt;2025-03-03 14:00:00&lt;/sys_created_on&gt;&lt;sys_domain&gt;global&lt;/sys_domain&gt;&lt;sys_id&gt;b5a70c2510003ac79aaf1bc22b1b4350&lt;/sys_id&gt;&lt;sys_name&gt;Route walk-ins&lt;/sys_name&gt;&lt;sys_scope display_value="Service Desk"&gt;b9f642f7688cc6588a2e6827cfcb0e35&lt;/sys_scope&gt;&lt;sys_updated_by&gt;admin&lt;/sys_updated_by&gt;&lt;sys_updated_on&gt;2025-04-02 11:15:00&lt;/sys_updated_on&gt;&lt;template/&gt;&lt;when&gt;before&lt;/when&gt;&lt;/sys_script&gt;&lt;/record_update&gt;</payload>
<remote_update_set>dad01f129fd075757ca2d59f01ac18bc</remote_update_set>
<sys_id>e2172514d6c8e49ef9cae7016990d396</sys_id>
<sys_recorded_at>195f637ffe00000001</sys_recorded_at>
<target_name>Route walk-ins</target_name>
<type>Business Rule</type>
</sys_update_xml>
</unload>
