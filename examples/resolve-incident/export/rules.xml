<?xml version="1.0" encoding="UTF-8"?>
<unload>
  <sys_script action="INSERT_OR_UPDATE">
    <sys_id>5a1d0c0e7b3f4a119c6e0d2b8f4a1001</sys_id>
    <name>Hold prevents resolution</name>
    <active>true</active>
    <collection>incident</collection>
    <when>before</when>
    <order>100</order>
    <action_update>true</action_update>
    <filter_condition>stateCHANGESFROM3^stateCHANGESTO6^EQ</filter_condition>
    <script><![CDATA[(function executeRule(current, previous) {
    gs.addErrorMessage('Take ' + current.number + ' off hold first');
    current.setAbortAction(true);
})(current, previous);]]></script>
  </sys_script>
  <sys_script action="INSERT_OR_UPDATE">
    <sys_id>5a1d0c0e7b3f4a119c6e0d2b8f4a1002</sys_id>
    <name>Stamp resolution</name>
    <active>true</active>
    <collection>incident</collection>
    <when>before</when>
    <order>200</order>
    <action_update>true</action_update>
    <filter_condition>stateCHANGESTO6^EQ</filter_condition>
    <template>resolved_at=javascript:gs.nowDateTime()^EQ</template>
  </sys_script>
  <sys_script action="INSERT_OR_UPDATE">
    <sys_id>5a1d0c0e7b3f4a119c6e0d2b8f4a1003</sys_id>
    <name>Update Child Incidents</name>
    <active>true</active>
    <collection>incident</collection>
    <when>after</when>
    <order>100</order>
    <action_update>true</action_update>
    <filter_condition>stateCHANGESTO6^EQ</filter_condition>
    <script><![CDATA[(function executeRule(current, previous) {
    var child = new GlideRecord('incident');
    child.addQuery('parent_incident', current.getUniqueValue());
    child.query();
    while (child.next()) {
        child.state = 6;
        child.close_notes = 'Resolved with ' + current.number;
        child.update();
    }
})(current, previous);]]></script>
  </sys_script>
</unload>
