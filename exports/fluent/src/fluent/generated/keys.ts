import '@servicenow/sdk/global'

declare global {
    namespace Now {
        namespace Internal {
            interface Keys extends KeysRegistry {
                explicit: {
                    'cap-days': {
                        table: 'sys_script'
                        id: '5c1d0e6a7b2f4c38a9d4e1f06b7c8d21'
                    }
                    'lend-item': {
                        table: 'sys_script'
                        id: '9e3b7a40c5d14f62b8a0d2c94e6f1a73'
                    }
                }
            }
        }
    }
}
