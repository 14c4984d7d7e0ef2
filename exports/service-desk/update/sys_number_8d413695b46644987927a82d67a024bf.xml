<?xml version="1.0" encoding="UTF-8"?>
<record_update table="sys_number">
    <sys_number action="INSERT_OR_UPDATE">
        <category>u_loan</category>
        <maximum_digits>7</maximum_digits>
        <number>1000</number>
        <prefix>LOAN</prefix>
        <sys_class_name>sys_number</sys_class_name>
        <sys_created_by>admin</sys_created_by>
        <sys_created_on>2025-03-03 14:00:00</sys_created_on>
        <sys_id>8d413695b46644987927a82d67a024bf</sys_id>
        <sys_name>LOAN</sys_name>
        <sys_scope display_value="Service Desk">b9f642f7688cc6588a2e6827cfcb0e35</sys_scope>
        <sys_updated_by>admin</sys_updated_by>
        <sys_updated_on>2025-03-10 09:30:00</sys_updated_on>
    </sys_number>
</record_update>
